// Package setup helps to write a suite.
//
// [Choices] become a first suite for the user's own app. [Lint] reviews the health of a valid suite,
// and estimates the calls and cost of a run, with no key and no call. [Schema] describes the suite file
// to editors; Gavel itself validates a suite with package config.
package setup
