"""The samples and the peer with which `classify` and its classifier are measured."""
