#include "wire/copy_scan.h"

#include <stdio.h>
#include <stdlib.h>

#if H5_VERSION_GE(1, 12, 0)
#define get_info(object, info) H5Oget_info3(object, info, H5O_INFO_BASIC)
#define ADDRESS token
#else
#define get_info(object, info) H5Oget_info(object, info)
#define ADDRESS addr
#endif

typedef struct copying {
  hid_t to, group_properties;
  /* The objects that have several names. NeXus files give the images a second one. */
  text_list shared_names;
  H5O_info_t *shared;
  hdf5_cause *cause;
} copying;

static herr_t fail(const copying *self, const char *name) {
  if (!*self->cause->text) {
    const hdf5_cause inner = hdf5_last_cause();
    snprintf(self->cause->text, sizeof self->cause->text, "/%.100s: %.150s", name, inner.text);
  }
  return -1;
}

static herr_t copy_attribute(hid_t from, const char *name, const H5A_info_t *info, void *to) {
  (void)info;
  SCOPED_ID attribute = H5Aopen(from, name, H5P_DEFAULT);
  SCOPED_ID stored_type = H5Aget_type(attribute);
  SCOPED_ID type = H5Tcopy(stored_type);
  SCOPED_ID space = H5Aget_space(attribute);
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  if (H5Tdetect_class(type, H5T_REFERENCE) > 0) /* it would point into the other file */
    return 0;
  void *values = count >= 0 ? calloc((size_t)count + 1, H5Tget_size(type) + 1) : NULL;
  SCOPED_ID copy = H5Acreate2(*(hid_t *)to, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  const bool is_read = values && copy >= 0 && H5Aread(attribute, type, values) >= 0;
  const herr_t result = is_read ? H5Awrite(copy, type, values) : -1;
  if (is_read)
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
  free(values);
  return result;
}

static herr_t copy_group(const copying *self, hid_t group, const char *name, bool exists) {
  SCOPED_ID copy =
      exists ? H5Gopen2(self->to, name, H5P_DEFAULT)
             : H5Gcreate2(self->to, name, H5P_DEFAULT, self->group_properties, H5P_DEFAULT);
  hid_t target = copy;
  if (copy < 0 || H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_INC, NULL, copy_attribute, &target) < 0)
    return fail(self, name);
  return 0;
}

static herr_t copy_symbolic_link(const copying *self, hid_t from, const char *name,
                                 const H5L_info_t *link) {
  char value[2 * ISOSLAB_PATH_SIZE] = "";
  const char *file = NULL, *object = NULL;
  if (link->u.val_size >= sizeof value ||
      H5Lget_val(from, name, value, sizeof value, H5P_DEFAULT) < 0)
    return fail(self, name);
  herr_t result = 0;
  if (link->type == H5L_TYPE_SOFT)
    result = H5Lcreate_soft(value, self->to, name, H5P_DEFAULT, H5P_DEFAULT);
  else if (H5Lunpack_elink_val(value, link->u.val_size, NULL, &file, &object) >= 0)
    result = H5Lcreate_external(file, object, self->to, name, H5P_DEFAULT, H5P_DEFAULT);
  return result < 0 ? fail(self, name) : 0;
}

static bool remember(copying *self, const H5O_info_t *info, const char *name) {
  const size_t count = self->shared_names.count;
  H5O_info_t *shared = realloc(self->shared, (count + 1) * sizeof *shared);
  if (!shared)
    return false;
  self->shared = shared;
  shared[count] = *info;
  text_list_add(&self->shared_names, "%s", name);
  return !self->shared_names.out_of_memory;
}

static const char *earlier_name(const copying *self, const H5O_info_t *info) {
  for (size_t i = 0; i < self->shared_names.count; ++i)
    if (self->shared[i].fileno == info->fileno &&
        memcmp(&self->shared[i].ADDRESS, &info->ADDRESS, sizeof info->ADDRESS) == 0)
      return self->shared_names.items[i];
  return NULL;
}

static herr_t copy_link(hid_t from, const char *name, const H5L_info_t *link, void *user) {
  copying *self = user;
  if (strcmp(name, "entry1/wire") == 0 || strncmp(name, "entry1/wire/", 12) == 0)
    return 0;
  const bool exists = H5Lexists(self->to, name, H5P_DEFAULT) > 0;
  if (link->type != H5L_TYPE_HARD)
    return exists ? 0 : copy_symbolic_link(self, from, name, link);
  SCOPED_ID object = H5Oopen(from, name, H5P_DEFAULT);
  H5O_info_t info;
  if (get_info(object, &info) < 0)
    return fail(self, name);
  const char *earlier = earlier_name(self, &info);
  if (!earlier && info.rc > 1 && !remember(self, &info, name))
    return fail(self, name);
  if (info.type == H5O_TYPE_GROUP && (exists || !earlier))
    return copy_group(self, object, name, exists);
  if (exists)
    return 0;
  const herr_t result =
      earlier ? H5Lcreate_hard(self->to, earlier, self->to, name, H5P_DEFAULT, H5P_DEFAULT)
              : H5Ocopy(from, name, self->to, name, H5P_DEFAULT, H5P_DEFAULT);
  return result < 0 ? fail(self, name) : 0;
}

bool wire_copy_scan(hid_t from, hid_t to, hdf5_cause *cause) {
  SCOPED_ID properties = H5Pcreate(H5P_GROUP_CREATE);
  SCOPED_ID images = H5Oopen(from, WIRE_IMAGES, H5P_DEFAULT);
  H5Pset_obj_track_times(properties, false);
  *cause = (hdf5_cause){""};
  copying self = {.to = to, .group_properties = properties, .cause = cause};
  H5O_info_t info;
  const bool is_copied = get_info(images, &info) >= 0 && remember(&self, &info, WIRE_IMAGES) &&
                         copy_group(&self, from, ".", true) >= 0 &&
                         H5Lvisit(from, H5_INDEX_NAME, H5_ITER_INC, copy_link, &self) >= 0;
  if (!is_copied)
    fail(&self, "");
  text_list_clear(&self.shared_names);
  free(self.shared);
  return is_copied;
}
