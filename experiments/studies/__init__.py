"""What serving, panels, results and the lifecycle all need to know about a study. It imports none of them."""
