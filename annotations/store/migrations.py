"""The database's schema as numbered steps. A released step is never edited; add another."""

import duckdb

FORMAT = 2
"""The version of the journal's records, kept in `workspace.json`."""

# `body` is the record as journalled, `tick` the time it was written, `batch` the time it was read.
_TABLES = """
CREATE TABLE journal_offsets (file VARCHAR PRIMARY KEY, bytes BIGINT NOT NULL);
CREATE TABLE item_records (
    uid VARCHAR PRIMARY KEY, id VARCHAR, question VARCHAR, kind VARCHAR, "group" VARCHAR,
    cluster VARCHAR, attachments INTEGER, body VARCHAR, tick BIGINT, batch BIGINT);
CREATE TABLE run_records (
    name VARCHAR PRIMARY KEY, generation INTEGER, body VARCHAR, tick BIGINT, batch BIGINT);
CREATE TABLE attempt_records (
    slot UHUGEINT PRIMARY KEY, uid VARCHAR, run VARCHAR, item VARCHAR, repeat INTEGER,
    generation INTEGER, answer VARCHAR, outcome VARCHAR, keys VARCHAR[], flagged BOOLEAN,
    latency DOUBLE, prompt_tokens BIGINT, completion_tokens BIGINT, cost DOUBLE,
    body VARCHAR, tick BIGINT, batch BIGINT);
CREATE INDEX attempt_uids ON attempt_records (uid);
CREATE INDEX attempt_items ON attempt_records (item);
CREATE TABLE label_records (
    uuid VARCHAR PRIMARY KEY, time DOUBLE, body VARCHAR, tick BIGINT, batch BIGINT);
CREATE TABLE note_records (
    topic VARCHAR, name VARCHAR, body VARCHAR, tick BIGINT, batch BIGINT,
    PRIMARY KEY (topic, name));
"""

_VIEWS = """
CREATE VIEW live_attempts AS
SELECT a.* FROM attempt_records a JOIN run_records r
    ON r.name = a.run AND r.generation = a.generation;

CREATE VIEW runs AS
SELECT name, body->>'model' AS model, body->>'workflow' AS workflow,
    coalesce(body->>'status', 'finished') AS status, body->>'source' AS source,
    coalesce((body->>'seed')::BIGINT, 0) AS seed, body->>'code_version' AS code_version,
    body->'details' AS details
FROM run_records;

CREATE VIEW items AS
SELECT uid AS item, id, question, kind, coalesce((body->'options')::VARCHAR[], []) AS options,
    coalesce((body->'$.keys.dataset')::VARCHAR[], []) AS keys, "group", cluster,
    body->'tags' AS tags, body->'provenance' AS provenance, body->>'parent' AS parent
FROM item_records;

CREATE VIEW attempts AS
SELECT a.run, i.id, a.answer, a.outcome, a.repeat, a.keys, i."group",
    coalesce(a.body->>'response', '') AS response, a.flagged, a.latency, a.prompt_tokens,
    a.completion_tokens, a.cost, a.item, a.uid AS attempt
FROM live_attempts a JOIN item_records i ON i.uid = a.item;

CREATE VIEW findings AS
WITH found AS (
    SELECT NULL AS run, uid AS item, NULL AS attempt, unnest(body->'$.findings[*]') AS f
    FROM item_records
    UNION ALL
    SELECT run, item, uid, unnest(body->'$.findings[*]') FROM live_attempts)
SELECT run, i.id, f->>'check' AS "check", f->>'status' AS status, f->>'message' AS message,
    (f->>'score')::DOUBLE AS score, f->>'cause' AS cause, item, attempt
FROM found JOIN item_records i ON i.uid = found.item;

CREATE VIEW label_history AS
SELECT l.body->>'run' AS run, i.id, l.body->>'reviewer' AS reviewer, l.body->>'cause' AS cause,
    coalesce((l.body->'tags')::VARCHAR[], []) AS tags,
    coalesce((l.body->'keys')::VARCHAR[], []) AS keys, l.body->>'answer' AS answer,
    coalesce(l.body->>'note', '') AS note, coalesce((l.body->>'repeat')::INTEGER, 0) AS repeat,
    make_timestamp((l.time * 1e6)::BIGINT) AS time, (l.body->>'seconds')::DOUBLE AS seconds,
    l.body->>'suggested' AS suggested, (l.body->>'adjudication') IS NOT NULL AS adjudication,
    (l.body->>'by_model') IS NOT NULL AS by_model, l.body->>'item' AS item,
    l.body->>'attempt' AS attempt, l.uuid, l.body->>'undoes' AS undoes,
    row_number() OVER (ORDER BY l.time, l.tick) AS position
FROM label_records l LEFT JOIN item_records i ON i.uid = (l.body->>'item');

CREATE VIEW labels AS
SELECT * EXCLUDE (undoes, position) FROM label_history
WHERE undoes IS NULL AND uuid NOT IN (SELECT undoes FROM label_history WHERE undoes IS NOT NULL)
QUALIFY position = max(position) OVER (PARTITION BY coalesce(attempt, item), reviewer, by_model);
"""

# Format 2 only adds fields and a kind of record, so the lines of format 1 are read as they are.
_FORMAT_2 = """
ALTER TABLE item_records ADD COLUMN select_all BOOLEAN;
ALTER TABLE attempt_records ADD COLUMN scorer VARCHAR;
ALTER TABLE attempt_records ADD COLUMN credit DOUBLE;
CREATE TABLE trial_records (
    parent VARCHAR, kind VARCHAR, model VARCHAR, body VARCHAR, tick BIGINT, batch BIGINT,
    PRIMARY KEY (parent, kind, model));

CREATE OR REPLACE VIEW live_attempts AS
SELECT a.* FROM attempt_records a JOIN run_records r
    ON r.name = a.run AND r.generation = a.generation;

CREATE OR REPLACE VIEW label_history AS
SELECT l.body->>'run' AS run, i.id, l.body->>'reviewer' AS reviewer, l.body->>'cause' AS cause,
    coalesce((l.body->'tags')::VARCHAR[], []) AS tags,
    coalesce((l.body->'keys')::VARCHAR[], []) AS keys, l.body->>'answer' AS answer,
    coalesce(l.body->>'note', '') AS note, coalesce((l.body->>'repeat')::INTEGER, 0) AS repeat,
    make_timestamp((l.time * 1e6)::BIGINT) AS time, (l.body->>'seconds')::DOUBLE AS seconds,
    l.body->>'suggested' AS suggested, (l.body->>'adjudication') IS NOT NULL AS adjudication,
    (l.body->>'by_model') IS NOT NULL AS by_model, l.body->>'item' AS item,
    l.body->>'attempt' AS attempt, l.uuid, l.body->>'undoes' AS undoes,
    row_number() OVER (ORDER BY l.time, l.tick) AS position, l.body->>'outcome' AS outcome,
    (l.body->>'credit')::DOUBLE AS credit, (l.body->>'step')::INTEGER AS step
FROM label_records l LEFT JOIN item_records i ON i.uid = (l.body->>'item');

CREATE OR REPLACE VIEW attempts AS
SELECT a.run, i.id, a.answer, a.outcome, a.repeat, a.keys, i."group",
    coalesce(a.body->>'response', '') AS response, a.flagged, a.latency, a.prompt_tokens,
    a.completion_tokens, a.cost, a.item, a.uid AS attempt, a.scorer, a.credit,
    a.body->>'rationale' AS rationale
FROM live_attempts a JOIN item_records i ON i.uid = a.item;
"""

# The rules of a verdict are not repeated in SQL: `annotations/study/cases_view.py` stores their
# results, with a stamp of the records that they came from.
_CASES = """
CREATE TABLE verdict_records (
    attempt VARCHAR, corrected VARCHAR, keys VARCHAR[], cause VARCHAR, tags VARCHAR[],
    credit DOUBLE);
CREATE TABLE verdict_stamp AS SELECT 0::HUGEINT AS stamp;

CREATE VIEW record_stamp AS
SELECT if(count(*) FILTER (decides) = 0, 0, sum(tick)) AS stamp FROM (
    SELECT tick, true AS decides FROM label_records
    UNION ALL SELECT tick, topic = 'amended_keys' FROM note_records
    UNION ALL SELECT tick, false FROM attempt_records
    UNION ALL SELECT tick, false FROM run_records);

CREATE VIEW cases AS
SELECT a.run, i.id, a.repeat, a.outcome, coalesce(v.corrected, a.outcome) AS corrected,
    coalesce(v.keys, a.keys) AS keys, v.cause, coalesce(v.tags, []) AS tags,
    if(v.attempt IS NULL, a.credit, v.credit) AS credit,
    json_merge_patch(coalesce(i.body->'provenance', '{}'), coalesce(i.body->'tags', '{}'),
        json_object(coalesce(i.body->>'group_name', 'group'), i."group"),
        coalesce(a.body->'details', '{}')) AS fields,
    a.item, a.uid AS attempt
FROM live_attempts a JOIN item_records i ON i.uid = a.item
    LEFT JOIN verdict_records v ON v.attempt = a.uid
WHERE if((FROM record_stamp) = (FROM verdict_stamp), true,
    error('The view cases is behind the labels. Run: regrade sql "FROM cases LIMIT 0"'));

CREATE OR REPLACE VIEW labels AS
WITH renamed AS (
    SELECT any_value(body->'$.value.renamed_causes')::MAP(VARCHAR, VARCHAR) AS new_cause,
        any_value(body->'$.value.renamed_tags')::MAP(VARCHAR, VARCHAR) AS new_tag
    FROM note_records WHERE topic = 'taxonomy'),
latest AS (
    SELECT * EXCLUDE (undoes, position) FROM label_history
    WHERE undoes IS NULL AND uuid NOT IN (SELECT undoes FROM label_history WHERE undoes IS NOT NULL)
    QUALIFY 1 = row_number() OVER (
        PARTITION BY coalesce(attempt, item), reviewer, by_model
        ORDER BY adjudication DESC, position DESC))
SELECT latest.* REPLACE (
    coalesce(new_cause[cause], cause) AS cause,
    coalesce(new_cause[suggested], suggested) AS suggested,
    list_filter(list_transform(tags, lambda tag: coalesce(new_tag[tag], tag)), lambda tag, n:
        n = list_position(list_transform(tags, lambda t: coalesce(new_tag[t], t)), tag)) AS tags)
FROM latest, renamed;
"""

# `place` is a `reading.Place`. A file without one is read again, and so checked.
_PLACES = """
ALTER TABLE journal_offsets ADD COLUMN place VARCHAR;
ALTER TABLE attempt_records ADD COLUMN response VARCHAR;
"""

_RESPONSES = """
UPDATE attempt_records SET response = coalesce(body->>'response', '');

CREATE OR REPLACE VIEW live_attempts AS
SELECT a.* FROM attempt_records a JOIN run_records r
    ON r.name = a.run AND r.generation = a.generation;

CREATE OR REPLACE VIEW attempts AS
SELECT a.run, i.id, a.answer, a.outcome, a.repeat, a.keys, i."group", a.response, a.flagged,
    a.latency, a.prompt_tokens, a.completion_tokens, a.cost, a.item, a.uid AS attempt, a.scorer,
    a.credit, a.body->>'rationale' AS rationale
FROM live_attempts a JOIN item_records i ON i.uid = a.item;

CREATE OR REPLACE VIEW runs AS
SELECT name, body->>'model' AS model, body->>'workflow' AS workflow,
    coalesce(body->>'status', 'finished') AS status, body->>'source' AS source,
    coalesce((body->>'seed')::BIGINT, 0) AS seed, body->>'code_version' AS code_version,
    body->'details' AS details
FROM run_records WHERE generation NOT NULL;

-- Regrade's own queries have just stored the verdicts, and reviewers may have gone on since.
CREATE OR REPLACE VIEW cases AS
SELECT a.run, i.id, a.repeat, a.outcome, coalesce(v.corrected, a.outcome) AS corrected,
    coalesce(v.keys, a.keys) AS keys, v.cause, coalesce(v.tags, []) AS tags,
    if(v.attempt IS NULL, a.credit, v.credit) AS credit,
    json_merge_patch(coalesce(i.body->'provenance', '{}'), coalesce(i.body->'tags', '{}'),
        json_object(coalesce(i.body->>'group_name', 'group'), i."group"),
        coalesce(a.body->'details', '{}')) AS fields,
    a.item, a.uid AS attempt
FROM live_attempts a JOIN item_records i ON i.uid = a.item
    LEFT JOIN verdict_records v ON v.attempt = a.uid
WHERE if(getvariable('regrade') NOT NULL OR (FROM record_stamp) = (FROM verdict_stamp), true,
    error('The view cases is behind the labels. Run: regrade sql "FROM cases LIMIT 0"'));
"""

MIGRATIONS: tuple[str, ...] = (_TABLES, _VIEWS, _FORMAT_2, _CASES, _PLACES, _RESPONSES)


class NewerSchemaError(Exception):
    """The file has steps that this version doesn't know."""


def migrate(connection: duckdb.DuckDBPyConnection) -> None:
    """Apply the steps that the database lacks, all or none."""
    connection.execute("CREATE TABLE IF NOT EXISTS migrations (number INTEGER PRIMARY KEY)")
    [(applied,)] = connection.execute("SELECT count(*) FROM migrations").fetchall()
    if applied > len(MIGRATIONS):
        raise NewerSchemaError
    steps = enumerate(MIGRATIONS[applied:], start=applied + 1)
    if script := "".join(f"{step}; INSERT INTO migrations VALUES ({n});" for n, step in steps):
        connection.execute(f"BEGIN; {script} COMMIT")
