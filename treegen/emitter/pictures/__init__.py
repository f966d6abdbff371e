"""The rules as boxes and branches, and all else that svg, dot, markdown and html share."""
