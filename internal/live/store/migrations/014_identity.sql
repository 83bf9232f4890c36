-- One row, with the random name that tells this store from any other.
CREATE TABLE identity (name TEXT NOT NULL) STRICT;
INSERT INTO identity VALUES (lower(hex(randomblob(8))));

-- One row, with whom duly.toml named for notices when it was last read.
CREATE TABLE default_recipient (entry TEXT NOT NULL) STRICT; -- JSON
INSERT INTO default_recipient VALUES ('{}');
