-- A task's blame now lists every place at which it has failed, and not only the latest.
-- The places that its free rerun avoids follow from those, so only the debt is kept.
UPDATE tasks SET blame = json_object(
    'failures', json_array(json_set(blame -> 'failed_at', '$.times', 1, '$.after', (SELECT max(id) FROM attempts))),
    'owed_rerun', json(iif(blame -> 'avoids' IS NULL, 'false', 'true')),
    'pardons', coalesce(blame ->> 'pardons', 0)
) WHERE blame -> 'failed_at' IS NOT NULL;
