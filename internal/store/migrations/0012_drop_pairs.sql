-- +goose Up

-- The migration before this one has moved their rows. It is written in Go: see movingMigration.
DROP TABLE pairs;
DROP TABLE comparisons;
