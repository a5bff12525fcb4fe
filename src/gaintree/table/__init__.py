"""Files and frames in; typed, encoded columns out."""
