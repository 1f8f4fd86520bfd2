"""From results files to ranks, and from ranks to a site and tables."""
