-- +goose Up

-- A sample's case and answer stand apart from its record, so that saving its grades does not write them again.
-- A sample from before this table has them in its record.
CREATE TABLE traffic_texts (
    suite TEXT NOT NULL,
    id    TEXT NOT NULL,
    texts TEXT NOT NULL, -- JSON
    PRIMARY KEY (suite, id)
);
