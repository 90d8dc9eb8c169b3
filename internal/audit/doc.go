// Package audit finds out how far a judge can be trusted.
//
// [DrawSample] draws answers at random for people to label. A sample holds no verdict and needs no
// store, so raters on other machines get it with the repository.
//
// [Calibrate] measures a judge against those labels, and writes the record that runs read. [Rank]
// compares candidate judges.
//
// [Probe] tests a judge for its known biases, without labels. A probe changes something that
// should not matter, and counts how often the verdict follows. The same answer is also judged again
// unchanged, so that noise is not taken for bias.
package audit
