"""The form that appends, joins, computes and reshapes, which the Data and Prepare pages share."""
