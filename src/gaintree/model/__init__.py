"""What a fit leaves behind: schema, tree or rule list, conditions and the saved file."""
