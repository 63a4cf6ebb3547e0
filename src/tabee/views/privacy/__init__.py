"""What pages and figures may show. `policy` decides, by the `signs`; `masking` carries it out."""
