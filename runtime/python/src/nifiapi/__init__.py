"""NiFi's Python processor API, as Millrace implements it.

The names are NiFi's, Java's spelling included, so that processors run unchanged.
Validators and Expression Language are not here: the worker answers for them.
"""
