#include "common/Ranks.h"

#include <vtkInformation.h>
#include <vtkMultiProcessController.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <cstring>
#include <numeric>

namespace isoslab_vtk {
namespace {

constexpr int Tag = 71943;
constexpr size_t LargestMessage = size_t{1} << 30;

size_t OffsetIn(const Extent &box, int64_t x, int64_t y, int64_t z) {
  return ((z - box.First(2)) * box.Length(1) + y - box.First(1)) * box.Length(0) + x - box.First(0);
}

template <typename Visit> void ForEachRow(const Extent &box, const Visit &visit) {
  for (int64_t z = box.First(2); z <= box.Last(2) && !box.IsEmpty(); ++z) {
    for (int64_t y = box.First(1); y <= box.Last(1); ++y) {
      visit(y, z);
    }
  }
}

void CopyBox(const Extent &box, const Extent &fromBox, const void *from, const Extent &toBox,
             void *to, size_t sampleSize) {
  ForEachRow(box, [&](int64_t y, int64_t z) {
    std::memcpy(static_cast<char *>(to) + OffsetIn(toBox, box.First(0), y, z) * sampleSize,
                static_cast<const char *>(from) +
                    OffsetIn(fromBox, box.First(0), y, z) * sampleSize,
                box.Length(0) * sampleSize);
  });
}

// Pieces overlap, so adding up their sizes would not do.
bool Covers(std::vector<Extent> pieces, const Extent &box) {
  std::sort(pieces.begin(), pieces.end(),
            [](const Extent &a, const Extent &b) { return a.First(0) < b.First(0); });
  bool covers = true;
  ForEachRow(box, [&](int64_t y, int64_t z) {
    int64_t next = box.First(0);
    for (const Extent &piece : pieces) {
      if (piece.First(0) <= next && y >= piece.First(1) && y <= piece.Last(1) &&
          z >= piece.First(2) && z <= piece.Last(2)) {
        next = std::max(next, piece.Last(0) + int64_t{1});
      }
    }
    covers = covers && next > box.Last(0);
  });
  return covers;
}

Extent SliceOf(const Extent &box, int64_t index) {
  const int64_t z = box.First(2) + index;
  return box.IsEmpty() || z > box.Last(2) ? Extent() : box.With(2, z, z);
}

} // namespace

Ranks::Ranks(vtkInformation *outInfo) {
  vtkMultiProcessController *global = vtkMultiProcessController::GetGlobalController();
  const int pieceCount = outInfo->Get(vtkStreamingDemandDrivenPipeline::UPDATE_NUMBER_OF_PIECES());
  if (global && pieceCount > 1 && pieceCount == global->GetNumberOfProcesses()) {
    this->Controller = global;
    this->Index = global->GetLocalProcessId();
    this->Count = pieceCount;
  }
}

// VTK has no Sendrecv. In a ring of blocking calls, those that send to a lower rank receive first.
bool Ranks::Exchange(int to, const void *sent, size_t sentSize, int from, void *received,
                     size_t receivedSize) const {
  const auto send = [&] {
    return to < 0 || sentSize == 0 ||
           this->Controller->Send(static_cast<const char *>(sent), sentSize, to, Tag);
  };
  const auto receive = [&] {
    return from < 0 || receivedSize == 0 ||
           this->Controller->Receive(static_cast<char *>(received), receivedSize, from, Tag);
  };
  return to > this->Index ? send() && receive() : receive() && send();
}

isoslab_ranks Ranks::ForCore() const {
  isoslab_ranks ranks = isoslab_ranks_defaults();
  ranks.rank = this->Index;
  ranks.rank_count = this->Count;
  ranks.user = const_cast<Ranks *>(this);
  ranks.minimum = [](void *self, int64_t *values, size_t count) {
    return static_cast<Ranks *>(self)->Reduce(values, count, vtkCommunicator::MIN_OP);
  };
  ranks.sum = [](void *self, int64_t *values, size_t count) {
    return static_cast<Ranks *>(self)->Sum(values, count);
  };
  ranks.exchange = [](void *self, int to, const void *sent, size_t sentSize, int from,
                      void *received, size_t receivedSize) {
    return static_cast<Ranks *>(self)->Exchange(to, sent, sentSize, from, received, receivedSize)
               ? ISOSLAB_OK
               : ISOSLAB_ERROR_IO;
  };
  return ranks;
}

int Ranks::FirstWith(bool condition) const {
  const int own = condition ? this->Index : this->Count;
  int first = own;
  if (this->Controller) {
    this->Controller->AllReduce(&own, &first, 1, vtkCommunicator::MIN_OP);
  }
  return first;
}

void Ranks::Broadcast(void *data, size_t size, int from) const {
  for (size_t done = 0; this->Controller && done < size; done += LargestMessage) {
    this->Controller->Broadcast(static_cast<char *>(data) + done,
                                std::min(size - done, LargestMessage), from);
  }
}

void Ranks::Agree(const std::function<void()> &work) const {
  std::array<char, 1024> message{};
  try {
    work();
  } catch (const std::bad_alloc &) {
    std::strncpy(message.data(), "Out of memory.", message.size() - 1);
  } catch (const std::runtime_error &failure) {
    std::strncpy(message.data(), failure.what(), message.size() - 1);
  }
  if (const int first = this->FirstWith(message[0] != '\0'); first < this->Count) {
    this->Broadcast(message.data(), message.size(), first);
    Fail(message.data());
  }
}

isoslab_status Ranks::Sum(int64_t *values, size_t count) const {
  return this->Reduce(values, count, vtkCommunicator::SUM_OP);
}

// This works in parts that fit the stack, so that no rank can drop out for want of memory.
isoslab_status Ranks::Reduce(int64_t *values, size_t count, int operation) const {
  std::array<long long, 4096> own, all;
  bool succeeded = true;
  for (size_t done = 0; this->Controller && done < count; done += own.size()) {
    const size_t size = std::min(own.size(), count - done);
    std::copy_n(values + done, size, own.begin());
    succeeded &= this->Controller->AllReduce(own.data(), all.data(), size, operation) != 0;
    std::copy_n(all.begin(), size, values + done);
  }
  return succeeded ? ISOSLAB_OK : ISOSLAB_ERROR_IO;
}

std::vector<double> Ranks::Concatenate(std::vector<double> values) const {
  if (!this->Controller) {
    return values;
  }
  const auto own = static_cast<long long>(values.size());
  std::vector<long long> counts(this->Count);
  this->Controller->AllGather(&own, counts.data(), 1);
  std::vector<double> all;
  this->Agree([&] { all.resize(std::accumulate(counts.begin(), counts.end(), 0LL)); });
  double *next = all.data();
  for (int rank = 0; rank < this->Count; next += counts[rank++]) {
    if (rank == this->Index) {
      std::copy(values.begin(), values.end(), next);
    }
    this->Broadcast(next, counts[rank] * sizeof(double), rank);
  }
  return all;
}

void Ranks::GatherBytes(void *data, size_t size, const std::function<void *(size_t)> &grow) const {
  std::vector<int64_t> sizes(this->Count);
  sizes[this->Index] = static_cast<int64_t>(size);
  this->Sum(sizes.data(), sizes.size());
  this->Agree([&] {
    data = this->Index == 0 ? grow(std::accumulate(sizes.begin(), sizes.end(), int64_t{0})) : data;
  });
  bool succeeded = true;
  char *next = static_cast<char *>(data) + (this->Index == 0 ? size : 0);
  for (int rank = 1; rank < this->Count; ++rank) {
    for (size_t left = sizes[rank]; left > 0 && (this->Index == 0 || this->Index == rank);) {
      const size_t part = std::min(left, LargestMessage);
      succeeded &= this->Index == 0 ? this->Exchange(-1, nullptr, 0, rank, next, part)
                                    : this->Exchange(0, next, part, -1, nullptr, 0);
      next += part;
      left -= part;
    }
  }
  if (this->FirstWith(!succeeded) < this->Count) {
    Fail("The ranks could not send their pieces to the first.");
  }
}

void Ranks::Redistribute(const Extent &stored, const Extent &held, const void *from,
                         const Extent &wanted, void *to, size_t sampleSize) const {
  std::vector<Extent> allHeld(this->Count, held), allWanted(this->Count, wanted);
  if (this->Controller) {
    static_assert(sizeof(Extent) == 6 * sizeof(int));
    this->Controller->AllGather(held.Bounds.data(), allHeld[0].Bounds.data(), 6);
    this->Controller->AllGather(wanted.Bounds.data(), allWanted[0].Bounds.data(), 6);
  }
  std::vector<char> sent, received; // a slice at a time
  this->Agree([&] {
    if (!Covers(allHeld, wanted)) {
      Fail("The input's pieces do not cover the extent ", wanted, ".");
    }
    sent.resize(SliceOf(held, 0).SampleCount() * sampleSize);
    received.resize(SliceOf(wanted, 0).SampleCount() * sampleSize);
  });
  bool succeeded = true;
  for (int shift = 1; shift < this->Count; ++shift) {
    const int ahead = (this->Index + shift) % this->Count;
    const int behind = (this->Index + this->Count - shift) % this->Count;
    const Extent outgoing = held.ClippedTo(allWanted[ahead]);
    const Extent incoming = allHeld[behind].ClippedTo(wanted);
    for (int64_t i = 0; i < std::max(outgoing.Length(2), incoming.Length(2)); ++i) {
      const Extent out = SliceOf(outgoing, i), in = SliceOf(incoming, i);
      CopyBox(out, stored, from, out, sent.data(), sampleSize);
      succeeded &= this->Exchange(ahead, sent.data(), out.SampleCount() * sampleSize, behind,
                                  received.data(), in.SampleCount() * sampleSize);
      CopyBox(in, in, received.data(), wanted, to, sampleSize);
    }
  }
  if (from != to) {
    CopyBox(held.ClippedTo(wanted), stored, from, wanted, to, sampleSize);
  }
  if (this->FirstWith(!succeeded) < this->Count) {
    Fail("The ranks could not exchange their slices.");
  }
}

} // namespace isoslab_vtk
