"""The crawler process, which runs one Scrapy crawler for each run that a client asks for."""
