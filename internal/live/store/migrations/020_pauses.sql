-- Whether a job is paused by hand, the pause that an attempt is in as JSON, and the milliseconds of its earlier pauses.
ALTER TABLE jobs ADD COLUMN paused_by_user INTEGER NOT NULL DEFAULT 0;
ALTER TABLE attempts ADD COLUMN pause TEXT NOT NULL DEFAULT 'null';
ALTER TABLE attempts ADD COLUMN paused_for INTEGER NOT NULL DEFAULT 0;
