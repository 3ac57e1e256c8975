"""A site's name, colours, fonts and logos, from a page and its stylesheets."""
