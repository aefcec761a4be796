-- +goose Up
-- Times are Unix microseconds, and 0 for never.
CREATE TABLE identity (
	identity    TEXT NOT NULL,
	role        TEXT NOT NULL,
	migration   TEXT NOT NULL DEFAULT '',
	next_object INTEGER NOT NULL DEFAULT 0,
	swept       INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The long columns come last, so that a scan of the others skips their overflow pages.
CREATE TABLE files (
	seq           INTEGER PRIMARY KEY,
	did           BLOB NOT NULL UNIQUE,
	data_source   TEXT NOT NULL,
	stage         TEXT NOT NULL,
	object        INTEGER NOT NULL,
	object_offset INTEGER NOT NULL,
	size          INTEGER NOT NULL,
	imported      INTEGER NOT NULL DEFAULT 0,
	acknowledged  INTEGER NOT NULL DEFAULT 0,
	content_deleted INTEGER NOT NULL DEFAULT 0,
	aging         INTEGER NOT NULL DEFAULT 0, -- see catalog.Expiry
	account       TEXT NOT NULL,
	media_type    TEXT NOT NULL,
	name          TEXT NOT NULL,
	reason        TEXT NOT NULL DEFAULT '', -- of the acknowledgement
	annotations   TEXT NOT NULL DEFAULT '',
	metadata      TEXT NOT NULL
) STRICT;
CREATE INDEX files_by_source ON files (data_source);
CREATE INDEX files_in_error ON files (seq) WHERE stage = 'ERROR';
CREATE INDEX files_unacknowledged ON files (seq) WHERE stage = 'ERROR' AND acknowledged = 0;
CREATE INDEX files_by_object ON files (object, object_offset) WHERE object <> 0;
CREATE INDEX overdue_records ON files (data_source, aging)
	WHERE aging <> 0 AND (stage <> 'ERROR' OR acknowledged <> 0) AND (stage <> 'IN_FLIGHT' OR imported <> 0);
CREATE INDEX overdue_content ON files (data_source, aging)
	WHERE aging <> 0 AND (stage <> 'ERROR' OR acknowledged <> 0) AND (stage <> 'IN_FLIGHT' OR imported <> 0) AND content_deleted = 0;

CREATE TABLE deliveries (
	file          INTEGER NOT NULL,
	route         TEXT NOT NULL,
	sink          TEXT NOT NULL,
	flow          TEXT NOT NULL,
	state         TEXT NOT NULL,
	due           INTEGER NOT NULL,
	lease         INTEGER NOT NULL DEFAULT 0, -- always 0: one process needs none
	attempts      INTEGER NOT NULL DEFAULT 0,
	failing_since INTEGER NOT NULL DEFAULT 0,
	modified      INTEGER NOT NULL DEFAULT 0,
	last_error    TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (file, route)
) STRICT, WITHOUT ROWID;
CREATE INDEX outbox ON deliveries (sink, due) WHERE state = 'IN_FLIGHT';

CREATE TABLE imports (
	file        INTEGER PRIMARY KEY,
	error_cause TEXT NOT NULL,
	record      BLOB NOT NULL
) STRICT;

CREATE TABLE imported_objects (
	file          INTEGER NOT NULL,
	uuid          BLOB NOT NULL,
	object        INTEGER NOT NULL,
	object_offset INTEGER NOT NULL,
	size          INTEGER NOT NULL,
	PRIMARY KEY (file, uuid)
) STRICT, WITHOUT ROWID;
CREATE INDEX imported_by_object ON imported_objects (object, object_offset) WHERE object <> 0;

CREATE TABLE receipts (
	key         BLOB PRIMARY KEY,
	expires     INTEGER NOT NULL,
	fingerprint BLOB NOT NULL,
	dids        BLOB NOT NULL
) STRICT;
CREATE INDEX receipts_by_expiry ON receipts (expires);

-- Objects that may hold bytes which no file names.
CREATE TABLE stale_objects (
	object  INTEGER PRIMARY KEY,
	due     INTEGER NOT NULL, -- when to rewrite or remove it
	changes INTEGER NOT NULL DEFAULT 0,
	unnamed INTEGER NOT NULL DEFAULT 0 -- since when no file names any of it
) STRICT;

-- A source's own retention in microseconds, or -1, and the seq up to which each has been applied.
CREATE TABLE retentions (
	data_source  TEXT PRIMARY KEY,
	content      INTEGER NOT NULL DEFAULT -1,
	records      INTEGER NOT NULL DEFAULT -1,
	content_mark INTEGER NOT NULL DEFAULT 0,
	records_mark INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Files stored (with no sink) or delivered in the step of that many seconds from start, in Unix seconds.
CREATE TABLE activity (
	step        INTEGER NOT NULL,
	start       INTEGER NOT NULL,
	data_source TEXT NOT NULL,
	sink        TEXT NOT NULL,
	files       INTEGER NOT NULL,
	bytes       INTEGER NOT NULL,
	PRIMARY KEY (step, start, data_source, sink)
) STRICT, WITHOUT ROWID;
