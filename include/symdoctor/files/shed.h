#pragma once

namespace symdoctor::files {

// Each page that is read of a mapped file counts as this process's memory, which a cluster may hold it to. When they
// have become many, this hands them back to the page cache; they return as they are read. Cheap to call often.
void shed_mapped_pages();

}  // namespace symdoctor::files
