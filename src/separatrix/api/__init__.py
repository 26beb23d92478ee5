"""One file per verb: takes what users pass, and calls the layers below."""
