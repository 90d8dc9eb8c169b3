// Package project is a suite with its runs, its reviews and its calibration record.
//
// It has two doors, each the only one of its kind. [Project.Open] reads a run, with today's reviews laid
// over it, its holdout concealed and its decision. [Project.Connect] builds the suite's target, judges
// and cache.
package project
