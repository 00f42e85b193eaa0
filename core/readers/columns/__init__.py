"""Which column of a table holds each field, told by names and by what the cells hold."""
