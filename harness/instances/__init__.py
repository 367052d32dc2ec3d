"""Instance and solution files, the catalogue of known instances, and downloads."""
