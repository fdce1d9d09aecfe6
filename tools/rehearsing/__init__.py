"""The stand-ins and the plug-in with which tools/rehearse.py runs the paper's own commands."""
