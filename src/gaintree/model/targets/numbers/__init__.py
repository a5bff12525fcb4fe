"""What all the kinds of target that predict one number share."""
