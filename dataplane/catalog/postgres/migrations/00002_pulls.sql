-- +goose Up
-- One row for each data source and place that it pulls from; id is a hash of the two.
CREATE TABLE pulls (
	id           bigint PRIMARY KEY,
	data_source  text NOT NULL,
	schedule     text NOT NULL DEFAULT '', -- the one that gave next_run
	last_trigger text NOT NULL DEFAULT '',
	requested    bigint NOT NULL DEFAULT 0,
	holder       bigint NOT NULL DEFAULT 0,
	lease        bigint NOT NULL DEFAULT 0,
	used         bigint NOT NULL DEFAULT 0,
	last_run     bigint NOT NULL DEFAULT 0,
	next_run     bigint NOT NULL DEFAULT 0,
	last_files   bigint NOT NULL DEFAULT 0,
	last_error   text NOT NULL DEFAULT '',
	progress     text NOT NULL DEFAULT ''
);

-- The files and objects that a pull has taken.
CREATE TABLE originals (
	pull    bigint NOT NULL,
	key     bytea NOT NULL,
	stamp   bigint NOT NULL,
	version bigint NOT NULL,
	missing bigint NOT NULL,
	PRIMARY KEY (pull, key)
);
