-- What has held a job up before its deadline, as JSON. It explains a job that is late.
ALTER TABLE jobs ADD COLUMN delays TEXT NOT NULL DEFAULT '{}';
