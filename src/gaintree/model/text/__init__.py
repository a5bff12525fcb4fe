"""The words for conditions and nodes, which text, rules, pictures and reports share."""
