-- What each attempt used, and where it ran. The CPU time is in milliseconds, and NULL if nothing was measured.
ALTER TABLE attempts ADD COLUMN cpu INTEGER;
ALTER TABLE attempts ADD COLUMN peak_memory INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN node TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD COLUMN engine_id TEXT NOT NULL DEFAULT '';
ALTER TABLE workers ADD COLUMN engine_id TEXT NOT NULL DEFAULT '';
