// Package files copies a task's inputs to a site that does not see them, and its
// outputs and checkpoints home, that is, to the daemon's machine.
//
// Nothing is copied for a site that shares the daemon's files: there a task runs in place.
//
// The package has two sides. At the site, a [SiteDir] caches inputs and holds a folder for
// each attempt. At home, a [Transfer] sends it each [Request]. Requests are small
// and harmless to repeat, so any driver can carry them.
//
// The files of one attempt ([AttemptFiles]) go through these steps:
//
//  1. [Transfer.SendInputs] uploads the inputs that the site lacks, and has it prepare
//     the attempt's folder with copies of them (send.go, attempt_dir.go).
//  2. The task runs there.
//  3. [Transfer.FetchOutputs] has the site list what the task made or changed (changes.go),
//     and downloads that into drafts: hidden folders beside the outputs' places (fetch.go).
//  4. The caller stores a [StagedRecord], so that the next daemon can finish if this one dies.
//  5. [Staged.Publish] renames the drafts into place (publish.go). The [Guard] decides which
//     files at home they may replace. Where it refuses, both versions are kept as a [Conflict].
//  6. The link tells the core that the attempt has ended, and the daemon commits that.
//  7. Only then does the site remove the folder, or keep the files in it that did not come home (kept.go).
//
// Checkpoints use the same requests. They travel between [SavedCheckpoints] at the site and a
// [CheckpointStore] at home, together with the files that the task has written so far (partial.go).
package files
