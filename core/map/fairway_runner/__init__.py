"""The Python side of `fairway map --udf` and `fairway apply`. core/map/python.h is the other.

It is installed with the program, and needs only the standard library until it meets a table.
"""
