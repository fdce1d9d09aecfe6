"""Reads each format of document into blocks: headings, paragraphs, list items and table rows."""
