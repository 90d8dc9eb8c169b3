// Package change says what changed from one run to another.
//
// [DiffOf] holds two runs against each other case by case, and decides as the default baseline rules
// would. [Compare] has a judge choose between their answers, blind and in both orders, and stores the
// pairs as a run. [LoadComparison] reports on that again, with the reviews made since.
package change
