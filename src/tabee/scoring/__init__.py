"""The paper's score of an explanation, and the search for the best one."""
