"""What cells hold: from the spelling of one, to the type of a whole column."""
