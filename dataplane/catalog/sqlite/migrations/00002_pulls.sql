-- +goose Up
-- One row for each data source and place that it pulls from; id is a hash of the two.
CREATE TABLE pulls (
	id           INTEGER PRIMARY KEY,
	data_source  TEXT NOT NULL,
	schedule     TEXT NOT NULL DEFAULT '', -- the one that gave next_run
	last_trigger TEXT NOT NULL DEFAULT '',
	requested    INTEGER NOT NULL DEFAULT 0,
	holder       INTEGER NOT NULL DEFAULT 0,
	lease        INTEGER NOT NULL DEFAULT 0,
	used         INTEGER NOT NULL DEFAULT 0,
	last_run     INTEGER NOT NULL DEFAULT 0,
	next_run     INTEGER NOT NULL DEFAULT 0,
	last_files   INTEGER NOT NULL DEFAULT 0,
	last_error   TEXT NOT NULL DEFAULT '',
	progress     TEXT NOT NULL DEFAULT ''
) STRICT;

-- The files and objects that a pull has taken.
CREATE TABLE originals (
	pull    INTEGER NOT NULL,
	key     BLOB NOT NULL,
	stamp   INTEGER NOT NULL,
	version INTEGER NOT NULL,
	missing INTEGER NOT NULL,
	PRIMARY KEY (pull, key)
) STRICT, WITHOUT ROWID;
