/* DICOM series. A file's patient, dates and free text are never read, so none can be passed on. */
#ifndef ISOSLAB_IO_DICOM_H
#define ISOSLAB_IO_DICOM_H

#include "volumes/source.h"

/* Opens the series among the files, which may include others. `member` is NULL, or the file whose
 * series to read unless the options name one. `origin` names the whole in messages. */
isoslab_status dicom_open_files(isoslab_source *source, const text_list *paths, const char *member,
                                const char *origin);
/* Whether the file is a volume of its own. */
bool dicom_has_frames(const char *path);

#endif
