"""One file per learner, with its helpers named after it. `model.learners` lists them."""
