"""The EU's and California's training-content disclosures, drafted from a manifest.

`facts` computes answers, `templates/eu.j2` and `ab2013.j2` ask the questions, and the other
templates lay out the finished form.
"""
