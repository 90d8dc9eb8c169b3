// Package call paces, retries and budgets the calls to a service, be it a model, an app or a function.
//
// [Each] is the loop of all work that calls a model. A [Session] holds what one command's calls share, by its [Options].
// A [Limiter] holds the limits that all callers of a service share. A [Caller] makes calls under one,
// with a time-out and retries, and [Transport] is the HTTP side. A [Budget] keeps concurrent calls within
// a sum of money. [Secrets] expands ${VAR} in connection settings, and keeps credentials out of what is
// stored or shown.
package call
