-- Whether a hard limit failed one of the tasks of a job that gc has removed.
ALTER TABLE stubs ADD COLUMN hit_limit INTEGER NOT NULL DEFAULT FALSE;
