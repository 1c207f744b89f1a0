"""From a record's bytes to a review, whatever the site's encoding and field names.

`wire_format` turns Avro and framed JSON into plain JSON, with schemas from `registry`. `debezium` opens
change events, and `reader` applies the field map to what is inside.
"""
