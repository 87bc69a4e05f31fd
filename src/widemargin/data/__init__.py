"""The papers' data: the catalogue of public sets, fetching them, and generated sets."""
