-- The runners of the first release would ignore parts of an order, such as its
-- umask. Their workers finish what they were given, and get nothing new.
ALTER TABLE workers ADD COLUMN draining INTEGER NOT NULL DEFAULT FALSE;
UPDATE workers SET draining = TRUE;
