"""One module or folder per learner, and what several share. `model/learners.py` lists them."""
