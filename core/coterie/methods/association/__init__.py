"""Association rule mining: baskets, frequent itemsets and rules."""
