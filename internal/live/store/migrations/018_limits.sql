-- Whether a hard limit failed one of the tasks of a job that gc has removed.
ALTER TABLE stubs ADD COLUMN hit_limit INTEGER NOT NULL DEFAULT FALSE;

-- Whether a hard limit failed an attempt. Earlier releases said so only in its message.
ALTER TABLE attempts ADD COLUMN hit_limit INTEGER NOT NULL DEFAULT FALSE;
UPDATE attempts SET hit_limit = TRUE WHERE outcome = 'failed' AND (
	message GLOB 'timed out after *' OR message GLOB 'ran past the time limit *' OR
	message GLOB 'program "*" not found on site *' OR message GLOB '*out of memory on site *'
);
