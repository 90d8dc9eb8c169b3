// Package project is a suite with its runs, its reviews and its calibration record.
package project
