-- +goose Up
-- The tables and columns are those of the SQLite catalog, so that rows can be copied.
-- Times are Unix microseconds, and 0 for never.
CREATE TABLE identity (
	identity    text NOT NULL,
	role        text NOT NULL,
	migration   text NOT NULL DEFAULT '',
	next_object bigint NOT NULL DEFAULT 0,
	swept       bigint NOT NULL DEFAULT 0
);

CREATE TABLE files (
	seq           bigint PRIMARY KEY,
	object        bigint NOT NULL,
	object_offset bigint NOT NULL,
	size          bigint NOT NULL,
	imported      bigint NOT NULL DEFAULT 0,
	acknowledged  bigint NOT NULL DEFAULT 0,
	content_deleted bigint NOT NULL DEFAULT 0,
	aging         bigint NOT NULL DEFAULT 0, -- see catalog.Expiry
	did           bytea NOT NULL UNIQUE,
	data_source   text COLLATE "C" NOT NULL,
	stage         text NOT NULL,
	account       text NOT NULL,
	media_type    text NOT NULL,
	name          text COLLATE "C" NOT NULL,
	reason        text NOT NULL DEFAULT '', -- of the acknowledgement
	annotations   text COLLATE "C" NOT NULL DEFAULT '',
	metadata      text COLLATE "C" NOT NULL
);
CREATE INDEX files_by_source ON files (data_source, seq);
CREATE INDEX files_in_error ON files (seq) WHERE stage = 'ERROR';
CREATE INDEX files_unacknowledged ON files (seq) WHERE stage = 'ERROR' AND acknowledged = 0;
CREATE INDEX files_by_object ON files (object, object_offset) WHERE object <> 0;
CREATE INDEX overdue_records ON files (data_source, aging)
	WHERE aging <> 0 AND (stage <> 'ERROR' OR acknowledged <> 0) AND (stage <> 'IN_FLIGHT' OR imported <> 0);
CREATE INDEX overdue_content ON files (data_source, aging)
	WHERE aging <> 0 AND (stage <> 'ERROR' OR acknowledged <> 0) AND (stage <> 'IN_FLIGHT' OR imported <> 0) AND content_deleted = 0;

-- The outbox churns, so it is vacuumed by the number of dead rows and not by its size.
CREATE TABLE deliveries (
	file          bigint NOT NULL,
	due           bigint NOT NULL,
	lease         bigint NOT NULL DEFAULT 0,
	attempts      bigint NOT NULL DEFAULT 0,
	failing_since bigint NOT NULL DEFAULT 0,
	modified      bigint NOT NULL DEFAULT 0,
	route         text COLLATE "C" NOT NULL,
	sink          text COLLATE "C" NOT NULL,
	flow          text NOT NULL,
	state         text NOT NULL,
	last_error    text NOT NULL DEFAULT '',
	PRIMARY KEY (file, route)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 100000);
CREATE INDEX outbox ON deliveries (sink, due, file, route) WHERE state = 'IN_FLIGHT';

CREATE TABLE imports (
	file        bigint PRIMARY KEY,
	error_cause text NOT NULL,
	record      bytea NOT NULL
);

CREATE TABLE imported_objects (
	file          bigint NOT NULL,
	object        bigint NOT NULL,
	object_offset bigint NOT NULL,
	size          bigint NOT NULL,
	uuid          bytea NOT NULL,
	PRIMARY KEY (file, uuid)
);
CREATE INDEX imported_by_object ON imported_objects (object, object_offset) WHERE object <> 0;

CREATE TABLE receipts (
	expires     bigint NOT NULL,
	key         bytea PRIMARY KEY,
	fingerprint bytea NOT NULL,
	dids        bytea NOT NULL
);
CREATE INDEX receipts_by_expiry ON receipts (expires);

-- Objects that may hold bytes which no file names.
CREATE TABLE stale_objects (
	object  bigint PRIMARY KEY,
	due     bigint NOT NULL, -- when to rewrite or remove it
	changes bigint NOT NULL DEFAULT 0,
	unnamed bigint NOT NULL DEFAULT 0 -- since when no file names any of it
);

-- A source's own retention in microseconds, or -1, and the seq up to which each has been applied.
CREATE TABLE retentions (
	data_source  text COLLATE "C" PRIMARY KEY,
	content      bigint NOT NULL DEFAULT -1,
	records      bigint NOT NULL DEFAULT -1,
	content_mark bigint NOT NULL DEFAULT 0,
	records_mark bigint NOT NULL DEFAULT 0
);

-- Files stored (with no sink) or delivered in the step of that many seconds from start, in Unix seconds.
CREATE TABLE activity (
	step        bigint NOT NULL,
	start       bigint NOT NULL,
	data_source text COLLATE "C" NOT NULL,
	sink        text COLLATE "C" NOT NULL,
	files       bigint NOT NULL,
	bytes       bigint NOT NULL,
	PRIMARY KEY (step, start, data_source, sink)
);
