"""The accuracy and speed of SGAE."""
